# The longest name that is allowed. A child's name that needs a suffix is cut, and ends in a hash.
apiVersion: berth.dev/v1
kind: AppService
metadata:
  name: the-nightly-reconciliation-of-invoices-against-bank-statements1
  namespace: shop
  uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  image: invoices:1
  storage:
    - {name: inbox, size: 1Gi, mountPath: /inbox}
  files:
    - {path: /etc/banks, content: first}
  jobs: # These two are cut to the same prefix.
    - {name: fetch, schedule: "@hourly", args: [fetch]}
    - {name: match, schedule: "@daily", args: [match]}
