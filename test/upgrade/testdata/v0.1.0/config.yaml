version: 1
current: work
contexts:
  work:
    server: 127.0.0.1:41429
    environment: dev
    login:
      server: 127.0.0.1:41429
      token: berth_zg43mi3yq7fm5ge6tgoqtggrdasttoo2igytjc4pj32hdnz4edbs
