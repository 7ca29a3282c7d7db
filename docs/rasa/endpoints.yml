action_endpoint:
  url: http://127.0.0.1:5055/webhook
  token: ${WHYRISK_TOKEN}
