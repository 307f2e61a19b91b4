version: 1
current: work
contexts:
  work:
    server: 127.0.0.1:41881
    environment: dev
    login:
      server: 127.0.0.1:41881
      token: berth_6g5w3wr6j52oixkrvhcc5nsmgogbugetjqg62yrzdi4ct4anlt3a
