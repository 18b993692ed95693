#!/bin/sh
# Stands first on PATH for a script that overwrites the variable by which the hooks get in. It gives them back to a test
# runner, takes all shims off PATH, and runs the real program of its own name. After the run it does only the last two.
name=${0##*/}
run=${GLASSBOX_SCRATCH-}

starts_node_runner() {
  case " $* " in *" --permission "* | *" --experimental-permission "*) return 1 ;; esac
  case " $* " in *" --test "* | *node_modules/*) return 0 ;; esac
  case ${1##*/} in np[mx]* | pnp[mx]* | yarn* | jest | vitest | playwright | mocha | *[._-]test.* | *.spec.*) return 0 ;; esac
  return 1
}

# shellcheck disable=SC3067 # Every shell that serves as /bin/sh has -O.
if [ -O "$run" ] && [ "$name" = node ]; then
  if starts_node_runner "${@:-}" && IFS= read -r option <"$run/lib/journal/node-option"; then
    case ${NODE_OPTIONS-} in
      *"$option"* | *permission*) ;;
      *) export NODE_OPTIONS="${NODE_OPTIONS+$NODE_OPTIONS }$option" ;;
    esac
  fi
elif [ -O "$run" ]; then
  case "$name $* :${PYTHONPATH-}:" in
    *":$run/python:"*) ;;
    *pytest* | *unittest* | *manage.py*) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$run/python" ;;
  esac
fi

rest=$PATH:
kept=
while [ -n "$rest" ]; do
  case ${rest%%:*} in "${0%/*/*}"/*) ;; *) kept=$kept${rest%%:*}: ;; esac
  rest=${rest#*:}
done
PATH=${kept%:}
exec "$name" "$@"
