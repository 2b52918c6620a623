# The cache of machine images: one per suite and version of build-image, shared by all labs.
# shellcheck shell=bash

# link_image SUITE LINK: builds the suite's image unless it is cached, and points LINK at it.
# The link is made under the cache's lock, and keeps the image from being pruned.
link_image() (
  local suite=$1 image
  image=$cache/images/$suite-$(sha256sum <"$lab_source/build-image" | cut -c1-12)
  mkdir -p "$cache/images"
  exec {lock}>"$cache/images/$suite.lock"
  flock -w 3600 "$lock" || die "another lab has been building the $suite image for an hour; stop it and try again"
  [[ -d $image ]] || build_image "$suite" "$image"
  ln -s "$image" "$2"
  prune_images "$suite"
)

build_image() {
  local suite=$1 image=$2 partial=$cache/images/$1.partial
  say "Building the $suite image. This takes a few minutes, once."
  rm -rf --one-file-system "$partial"
  mkdir "$partial"
  # In a mount namespace of its own, so that an interrupted build leaves no mount behind.
  quietly "$cache/images/$suite.log" unshare --mount "$lab_source/build-image" "$suite" "$partial" ||
    die "could not build the $suite image; the whole log is $cache/images/$suite.log"
  chmod 700 "$partial" # Its set-uid programs get no updates, so they are not for the host's users.
  mv "$partial" "$image"
}

# Removes the suite's images that no lab uses.
prune_images() {
  local image
  for image in "$cache/images/$1"-*; do
    [[ -n $(find "$cache/labs" -maxdepth 2 -lname "$image" 2>/dev/null) ]] || rm -rf --one-file-system "$image"
  done
}
