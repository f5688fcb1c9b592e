# yaml-language-server: $schema=../../../schemas/gee.schema.json
apiVersion: gee/v1
kind: Gee
metadata:
  name: editor
spec:
  mission: Write the release notes
  repos: [https://git.example.com/acme/shop]
  files:
    skills/release-notes: {dir: skills/release-notes}
  supporting_agents:
    - name: proofreader
      description: Checks a draft for spelling and jargon.
      system_prompt: List each error, and each word that a customer would not know. Do not rewrite.
      model: haiku
