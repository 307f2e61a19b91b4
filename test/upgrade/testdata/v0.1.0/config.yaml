version: 1
current: work
contexts:
  work:
    server: 127.0.0.1:36129
    environment: dev
    login:
      server: 127.0.0.1:36129
      token: berth_zpyvxzh546mgis4bbf7moez2526jwbavvl2obgorwlgog5hmmczx
