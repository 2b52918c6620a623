# Making a Debian root from the host's own mirror, for the image recipes.
# shellcheck shell=bash

# Prints the host's Debian mirror. On another distribution it prints nothing, and mmdebstrap picks one.
host_mirror() {
  # shellcheck disable=SC2016 # $(REPO_URI) is apt's
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

host_proxies() { apt-config dump Acquire::http::Proxy Acquire::https::Proxy; }

# bootstrap SUITE ROOT PACKAGE,...: the root keeps its apt lists.
bootstrap() {
  local mirror=${SUBLET_LAB_MIRROR:-$(host_mirror)}
  host_proxies >"$2.proxies"
  mmdebstrap --mode=root --variant=apt --skip=cleanup/apt/lists --include="$3" \
    --keyring=/usr/share/keyrings/debian-archive-keyring.gpg --aptopt="$2.proxies" \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/locale/*' \
    "$1" "$2" ${mirror:+"$mirror"} </dev/null
  rm "$2.proxies" "$2/etc/apt/apt.conf.d/99mmdebstrap"
}
