#!/bin/bash
# Stands in for Claude Code. It posts the requests in its folder to trimtab's loopback server.
set -eu
export LC_ALL=C
folder=${0%/*}
plugin=$HOME/.claude/skills/trimtab
log=/dev/null
while [ $# -gt 0 ]; do
  [ "$1" != --plugin-dir ] || plugin=$2
  [ "$1" != --debug-file ] || log=$2
  shift
done

request=$folder/stock.json
if [ "${TRIMTAB:-on}" != off ] && [ -d "$plugin" ]; then
  request=$folder/trimmed.json
  cat "$folder/debug.log" >"$log"
  # The plugin holds the hook command as a JSON list of words.
  words=$(grep -rh '^export const command' "$plugin" | sed 's/.*= \["//; s/"\];$//; s/","/|/g')
  IFS='|' read -ra hook <<<"$words"
  "${hook[@]}" <"$folder/call.json" >/dev/null 2>&1 || request=$folder/stock.json
fi

body=$(<"$request")
for class in main subagent; do
  exec 3<>"/dev/tcp/127.0.0.1/${ANTHROPIC_BASE_URL##*:}"
  printf '%s\r\n' 'POST /v1/messages HTTP/1.1' 'host: localhost' 'connection: close' \
    "user-agent: claude-cli/$(<"$folder/version")" "x-claude-code-request-class: $class" \
    "content-length: ${#body}" '' >&3
  printf %s "$body" >&3
  reply=$(cat <&3)
  # A subagent starts only when the reply calls for one.
  [[ $reply == *tool_use* ]] || break
done
