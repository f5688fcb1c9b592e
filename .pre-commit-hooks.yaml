- id: gee-validate
  name: gee validate
  description: Check the fleet's manifests. Pass -f, --overlay or --strict in args.
  entry: gee validate
  language: python
  # Manifests refer to each other and include other files, so the fleet is checked whole.
  pass_filenames: false
  always_run: true
