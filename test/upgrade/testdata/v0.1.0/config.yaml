version: 1
current: work
contexts:
  work:
    server: 127.0.0.1:35907
    environment: dev
    login:
      server: 127.0.0.1:35907
      token: berth_fl6erlphshux7byyvq5xncentowkewmvwgjewyhsm4n32wvtsghc
