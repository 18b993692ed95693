#!/bin/sh
# Gives back the folder of the pytest plugins, which a script dropped from PYTHONPATH.
plugins=${0%/bin/*}
case :${PYTHONPATH-}: in
  *":$plugins:"*) ;;
  *) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$plugins" ;;
esac
