#!/bin/sh
# Unpacks Debian's source of Mbed TLS, from the mirror that apt already uses. It needs no root.
# usage: debian_mbedtls.sh FOLDER
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/lists/partial" "$(dirname "$1")"
apt-cache madison libmbedtls-dev |
    awk '$NF == "Packages" { split($6, suite, "/"); print "deb-src", $5, suite[1], "main"; exit }' >"$scratch/list"
if [ ! -s "$scratch/list" ]; then
    echo "apt does not know Mbed TLS: run apt-get update, or set MBEDTLS to a folder with its source" >&2
    exit 1
fi
own_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$scratch/list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch" -o APT::Sandbox::User="$(id -un)" "$@"
}
(cd "$scratch" && own_apt update && own_apt source mbedtls >/dev/null)
mv "$scratch"/mbedtls-*/ "$1"
