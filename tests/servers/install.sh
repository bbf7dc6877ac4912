#!/bin/sh
# Installs what the tests' servers need and this machine lacks, then fetches the Kafka broker's jars.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
jars="$here/../../.cache/kafka-jars"

has() { command -v "$1" >/dev/null 2>&1; }

# need COMMAND DEBIAN_PACKAGE HOMEBREW_FORMULA
need() {
    has "$1" && return
    echo "Installing $2 for the tests" >&2
    if has apt-get; then
        [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
        $sudo apt-get update -qq
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2"
    elif has brew; then
        brew install "$3"
    else
        echo "The tests need $1. Install it with your package manager and run this again." >&2
        exit 1
    fi
}

need redis-server redis-server redis
need openssl openssl openssl
need chromium chromium chromium

# Where a Docker engine runs, the broker comes from its image.
docker info >/dev/null 2>&1 && exit
need java default-jre-headless openjdk
cmp -s "$here/pom.xml" "$jars/pom.xml" && exit
need mvn maven maven
rm -rf "$jars"
mvn --quiet --batch-mode --file "$here/pom.xml" dependency:copy-dependencies -DoutputDirectory="$jars"
cp "$here/pom.xml" "$jars/pom.xml"
