version: 1
current: work
contexts:
  work:
    server: 127.0.0.1:38103
    environment: dev
    login:
      server: 127.0.0.1:38103
      token: berth_qr2x2pe4ytl2ti7j7xdjeayysd7nq3bey7rdkrpooatnq7itufss
