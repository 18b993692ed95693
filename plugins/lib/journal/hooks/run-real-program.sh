#!/bin/sh
# The end of a shim, which stands first on PATH: runs the next program of its name.
name=${0##*/}
# A version manager's own shim may come back here in the same process: it is not tried twice.
case ${GLASSBOX_SHIM_TRIED-} in
  "$$ $name:"*) tried=$GLASSBOX_SHIM_TRIED${0%/*}: ;;
  *) tried="$$ $name:${0%/*}:" ;;
esac
set -f
IFS=:
for folder in $PATH; do
  case $tried in *":$folder:"*) continue ;; esac
  if [ -f "$folder/$name" ] && [ -x "$folder/$name" ]; then
    export GLASSBOX_SHIM_TRIED="$tried$folder:"
    exec "$folder/$name" "$@"
  fi
done
echo "$name: not found" >&2
exit 127
