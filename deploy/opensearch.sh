#!/bin/bash
# Starts the official image as one node with one user, `rts`. The image's own set-up would install
# demonstration users and certificates, whose passwords and keys are public.
set -euo pipefail
: "${RTS_OPENSEARCH_PASSWORD:?is not set; run deploy/secrets.sh}"

# The security plugin fills in the password's hash from the environment each time that it starts.
cat > config/opensearch-security/internal_users.yml <<'END'
_meta:
  type: internalusers
  config_version: 2
rts:
  hash: "${envbc.RTS_OPENSEARCH_PASSWORD}"
  backend_roles: [admin]
END

# The plugin insists on TLS between nodes, even for a node alone. These stores last until the next start,
# guard a port on loopback, and have the password that the plugin tries by default.
store=(-storetype JKS -storepass changeit -alias node)
rm -f config/node.jks config/trusted.jks
keytool -genkeypair "${store[@]}" -keystore config/node.jks -keypass changeit \
    -keyalg RSA -keysize 2048 -validity 3650 -dname CN=localhost -ext SAN=dns:localhost,ip:127.0.0.1
keytool -exportcert "${store[@]}" -keystore config/node.jks |
    keytool -importcert "${store[@]}" -keystore config/trusted.jks -noprompt

export DISABLE_INSTALL_DEMO_CONFIG=true DISABLE_PERFORMANCE_ANALYZER_AGENT_CLI=true
exec ./opensearch-docker-entrypoint.sh opensearch \
    -Ediscovery.type=single-node \
    -Etransport.host=127.0.0.1 \
    -Eplugins.security.allow_default_init_securityindex=true \
    -Eplugins.security.ssl.http.enabled=false \
    -Eplugins.security.ssl.transport.keystore_type=JKS \
    -Eplugins.security.ssl.transport.keystore_filepath=node.jks \
    -Eplugins.security.ssl.transport.truststore_type=JKS \
    -Eplugins.security.ssl.transport.truststore_filepath=trusted.jks
