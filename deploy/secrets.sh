#!/bin/sh
# Writes new passwords to FILE, by default the .env that Compose reads. Only its owner can read it.
set -eu
file=${1:-$(dirname "$0")/../.env}
if [ -e "$file" ]; then
    echo "$file exists, and is left as it is; delete it to get new passwords" >&2
    exit 1
fi
umask 077
for name in RTS_REDIS_PASSWORD RTS_BROKER_PASSWORD RTS_OPENSEARCH_PASSWORD RTS_GATEWAY_TOKEN; do
    # Hexadecimal needs no escaping in a URL.
    echo "$name=$(od -An -N24 -v -tx1 /dev/urandom | tr -d ' \n')"
done > "$file"
