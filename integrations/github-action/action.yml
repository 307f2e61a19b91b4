name: Berth
description: Deploy an app, plan or make a release, or open or close a preview.
inputs:
  command:
    description: deploy, plan, release, preview or close-preview.
    default: deploy
  server:
    description: The URL of Berth's REST API, such as https://berth.example.com.
    required: true
  audience:
    description: The audience of the job's ID token. By default it is the server's URL.
  token:
    description: A Berth token, to use instead of the job's ID token.
  environment:
    description: The environment's id. For a preview, it is the environment that is copied.
  app:
    description: For deploy, the app's id.
  image:
    description: For deploy, the image to run.
  images:
    description: For plan, release and preview, a line APP=IMAGE for each app.
  file:
    description: For plan and release, a YAML or JSON file that holds the release.
  preview:
    description: For preview and close-preview, the preview's id, such as shop-pr-42.
  ttl:
    description: For preview, how long it lasts, such as 12h or 3d.
  message:
    description: Why the change is made, for the history. By default it names the commit and the run.
  wait:
    description: Whether to wait for the rollout, and for any approvals before it.
    default: "true"
  timeout:
    description: How long to wait, such as 90s or 10m.
    default: 10m
outputs:
  outcome:
    description: How the step ended, in one word.
  url:
    description: The first URL at which one of the apps answers.
  addresses:
    description: A JSON object with each app's addresses, under keys such as prod/web.
  release:
    description: The release's id, if one was made.
runs:
  using: node24
  main: index.cjs
