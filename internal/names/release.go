package names

// Release returns the resource name of a release.
func Release(id string) string { return "releases/" + id }
