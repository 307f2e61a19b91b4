# Packaging. The Makefile includes this file.
