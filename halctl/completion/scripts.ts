// Each script passes the words typed so far to halctl, and offers the lines that it prints. No word is ever evaluated.

export const COMPLETION_SCRIPTS: Record<string, string> = {
  bash: `_halctl() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$(printf %q "$candidate")")
  done < <(halctl completion --for -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _halctl halctl`,

  zsh: `#compdef halctl
_halctl() {
  local -a candidates
  candidates=(\${(f)"$(halctl completion --for -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}
compdef _halctl halctl`,

  fish: `function __halctl_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    halctl completion --for -- $words[2..] "$current" 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$current"
end
complete -c halctl -f -a '(__halctl_complete)'`,
};
