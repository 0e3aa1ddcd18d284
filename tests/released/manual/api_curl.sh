auth="Authorization: Bearer $(sentiment token)"
curl -s -H "$auth" http://127.0.0.1:8787/v1/messages \
  -d '{"session_id": "team/ana", "role": "user", "content": "still broken, third time now"}'
curl -s -H "$auth" http://127.0.0.1:8787/v1/explanations/team%2Fana
