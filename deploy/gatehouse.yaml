# The settings of docker-compose.yml's server and worker.
# After a change: docker compose exec gatehouse gatehouse reload

listen: eth0:8420
public_url: http://127.0.0.1:8420 # the published port, which clients name in Host
database: ${DATABASE_URL}
temporal:
  address: temporal:7233
  namespace: default
  ui_url: http://127.0.0.1:8233
