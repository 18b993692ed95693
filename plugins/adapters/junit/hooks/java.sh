#!/bin/sh
# Stands first on PATH as `java`. It gives the console launcher the listener, takes itself off PATH, and runs the real
# program. Java's own variables would print a "Picked up" line. After the run it does only the last two.
run=${GLASSBOX_SCRATCH-}

starts_console_launcher() {
  before=
  for word; do
    case $before:$word in
      *:-m | *:--module | *:--module=*) return 1 ;;
      *:org.junit.platform.console.ConsoleLauncher) return 0 ;;
      -jar:*junit*) grep -qsF org/junit/platform/console/ConsoleLauncher.class "$word" && return 0 || return 1 ;;
      -jar:*) return 1 ;;
    esac
    before=$word
  done
  return 1
}

# A runtime that jlink has cut down may lack the library, and would not start.
takes_agents() {
  real=$(readlink -f "$(command -v java)" 2>/dev/null)
  lib=${real%/*/*}/lib
  [ ! -f "$lib/modules" ] || [ -f "$lib/libinstrument.so" ] || [ -f "$lib/libinstrument.dylib" ]
}

rest=$PATH:
kept=
while [ -n "$rest" ]; do
  [ "${rest%%:*}" = "${0%/*}" ] || kept=$kept${rest%%:*}:
  rest=${rest#*:}
done
PATH=${kept%:}

# shellcheck disable=SC3067 # Every shell that serves as /bin/sh has -O.
if [ -O "$run" ] && [ -r "$run/junit/listener.jar" ] && starts_console_launcher "$@" && takes_agents &&
  (printf '%s\0' "${CLASSPATH-}" "$@" >"$run/junit/$$.arguments") 2>/dev/null; then
  exec java "-javaagent:$run/junit/listener.jar=junit/$$.arguments" "$@"
fi
exec java "$@"
