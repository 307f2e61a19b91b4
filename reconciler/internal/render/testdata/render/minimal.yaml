# Only the image is required. The rest of what this renders to is Berth's defaults.
apiVersion: berth.dev/v1
kind: AppService
metadata:
  name: hello
  namespace: shop
  uid: 5f0c1c1e-7d0b-4a57-9a55-0d6f3a1b2c4d
spec:
  image: hello:1.0
