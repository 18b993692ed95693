#!/bin/sh
# Gives back the preloads that a script dropped from NODE_OPTIONS.
for file in "${0%/*}"/../../../adapters/*/node-option; do
  IFS= read -r option <"$file" || continue
  case ${NODE_OPTIONS-} in
    *"$option"*) ;;
    *) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$option" ;;
  esac
done
