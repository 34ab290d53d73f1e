#!/usr/bin/env bash
# Makes this machine a node of a Hal-o-swarm supervisor, which serves this script at /install-agent.

# The shell runs nothing of a block until it has read its end, so half a download does nothing.
{
set -euo pipefail
umask 022

# The supervisor fills these in.
readonly SERVED_BY='@SERVED_BY@'
readonly AGENT_SHA256='@AGENT_SHA256@'
readonly OPENCODE_VERSION='@OPENCODE_VERSION@'
readonly AUTHORITY='@AUTHORITY@'
readonly PIN='@PIN@'

readonly SYSTEM_PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# Goes before every system path, so that tests can stage a system install in a folder.
readonly ROOT=${HAL_INSTALL_ROOT:-}

usage() {
  cat <<'EOF'
Usage: curl -fsSL URL/install-agent | sudo bash -s -- [OPTION]...

  --supervisor URL      Default: the one that served this script
  --invite TOKEN        From `halctl node invite`. Without it, you put a token in the config yourself
  --project NAME[=DIR]  Repeat it for more. Default DIR: projects/NAME in the user's home
  --ca-file FILE        The private authority of the supervisor's certificate. Default: its server.tls.ca
  --name NAME           The node's name. Default: the hostname
  --user USER           Who runs the agent; created if absent. Default: hal-agent
  --allow-sudo          Let that user run anything as root, for installs. --no-sudo takes it back
  --prefix DIR          Install under DIR as the current user, and enable nothing

Running it again upgrades the agent, and keeps every setting that no option changes.
EOF
}

say() { printf '%s\n' "$*"; }

# Takes the cause and the fix.
fail() {
  printf 'install-agent: %s\n%s\n' "$1" "$2" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

is_system() { [[ -z $prefix ]]; }

# ---- Options ----

read_options() {
  supervisor='' invite='' node_name='' ca_file='' user='' allow_sudo='' prefix='' projects=()
  while (($# > 0)); do
    case $1 in
      --allow-sudo) allow_sudo=yes ;;
      --no-sudo) allow_sudo=no ;;
      --help | -h) usage && exit 0 ;;
      --*=*) set_option "${1%%=*}" "${1#*=}" ;;
      --*) set_option "$1" "${2:-}"; shift ;;
      *) fail 'An argument belongs to no option.' 'See --help.' ;;
    esac
    shift
  done
}

set_option() {
  case $1 in
    --supervisor) supervisor=$2 ;;
    --invite) invite=$2 ;;
    --project) projects+=("$2") ;;
    --ca-file) ca_file=$2 ;;
    --name) node_name=$2 ;;
    --user) user=$2 ;;
    --prefix) prefix=$2 ;;
    *) fail "There is no option $1." 'See --help.' ;;
  esac
  [[ -n $2 && $2 != --* && $2 != *[[:cntrl:]]* ]] || fail "$1 needs a value, on one line." 'See --help.'
}

# ---- Checks. Nothing in this part changes the machine. ----

check_programs() {
  local get_node='Install Node.js 20.19 or later (https://nodejs.org/en/download) where sudo finds it too.'
  has node || fail 'Node.js is not on PATH.' "$get_node"
  local version
  version=$(node --version)
  if ! [[ $version =~ ^v([0-9]+)\.([0-9]+) ]] || ((BASH_REMATCH[1] * 1000 + BASH_REMATCH[2] < 20019)); then
    fail "Node.js $version is too old." "$get_node"
  fi
  node=$(node -p process.execPath)
  has git || fail 'git is not on PATH.' 'Install git.'
  has curl || fail 'curl is not on PATH.' 'Install curl.'
}

plan_system_install() {
  [[ $(id -u) == 0 ]] || fail 'Installing a service needs root.' 'Use sudo, or install with --prefix DIR.'
  PATH+=:/usr/sbin:/sbin
  programs=$ROOT/opt/hal-agent settings=$ROOT/etc/hal-o-swarm data=$ROOT/var/lib/hal-agent
  unit=$ROOT/etc/systemd/system/hal-agent.service sudoers=$ROOT/etc/sudoers.d/hal-agent

  local installed=''
  [[ ! -f $unit ]] || installed=$(sed -n 's/^User=//p' "$unit")
  user=${user:-${installed:-hal-agent}}
  [[ $user =~ ^[a-z_][a-z0-9_.-]*$ ]] || fail "\"$user\" is not a user name." 'Correct --user.'
  [[ $user == "${installed:-$user}" ]] ||
    fail "The agent is installed for the user $installed." "Leave out --user, or uninstall it first."
  [[ $(id -u "$user" 2>/dev/null) != 0 ]] ||
    fail 'The agent must not run as root.' 'Name an ordinary user; --allow-sudo lets it install packages.'
  home=$(getent passwd "$user" | cut -d: -f6) || home=$ROOT/home/$user
  project_home=$home
}

plan_prefix_install() {
  [[ -z $user ]] || fail '--prefix installs for the current user.' 'Leave out --user.'
  prefix=$("$node" -p 'path.resolve(process.argv[1])' -- "$prefix")
  [[ $prefix != *[\"\'\\\$:]* ]] ||
    fail "systemd or PATH cannot name $prefix." 'Choose a --prefix with no quote, backslash, $ or colon.'
  local existing=$prefix
  until [[ -e $existing ]]; do existing=$(dirname "$existing"); done
  [[ -d $existing && -w $existing ]] || fail "Cannot write to $existing." 'Choose another --prefix.'

  programs=$prefix settings=$prefix/etc data=$prefix/data
  unit=$settings/hal-agent.service sudoers=$settings/sudoers
  user=$(id -un) home=${HOME:-$prefix} project_home=$prefix
}

plan_install() {
  if is_system; then plan_system_install; else plan_prefix_install; fi
  config=$settings/agent.config.json env_file=$settings/agent.env launcher=$programs/bin/hal-agent
  tool_path=$programs/bin:$home/.local/bin:$home/.cargo/bin
  # A system folder keeps its usual place, where it hides no tool that is installed later.
  [[ :$SYSTEM_PATH: == *":${node%/*}:"* ]] || tool_path+=:${node%/*}
  [[ -n $allow_sudo || ! -f $sudoers ]] || allow_sudo=yes
}

# Brings each project to the form NAME=DIR. A bare name leaves a project that the config has where it is.
place_projects() {
  local index name
  for index in "${!projects[@]}"; do
    name=${projects[index]%%=*}
    if with_config 'process.exit(config.projects?.some(({ name }) => name === process.argv[2]) ? 0 : 1)' "${projects[index]}"; then
      unset 'projects[index]'
      continue
    fi
    [[ ${projects[index]} == *=* ]] || projects[index]=$name=$project_home/projects/$name
    [[ -n $name && $name != */* && $name != . && $name != .. && ${projects[index]#*=} == /* ]] ||
      fail "The project \"$name\" is not NAME or NAME=DIR." 'Write it as app or app=/srv/app, with an absolute DIR.'
    check_project_folder "${projects[index]#*=}"
  done
}

# It does not ask git, which refuses root a repository of another user's.
check_project_folder() {
  [[ -e $1 && ! -e $1/.git ]] || return 0
  [[ -d $1 && -z $(ls -A "$1") ]] ||
    fail "$1 is neither an empty folder nor the top of a git repository." \
      "Correct --project, or run \"git init\" there. The invite is not spent."
}

# Runs a command as the agent's user, or as a stranger while that user does not exist.
as_user() {
  if ! is_system; then
    "$@"
  elif getent passwd "$user" >/dev/null; then
    (cd / && runuser -u "$user" -- "$@")
  else
    (cd / && runuser -u nobody -- "$@")
  fi
}

check_user_can_run_node() {
  ! is_system || has runuser || fail 'runuser is not on PATH.' 'Install util-linux.'
  as_user "$node" --version >/dev/null 2>&1 ||
    fail "The user $user cannot run $node." 'Install Node.js for all users, outside any home folder.'
}

prepare_sudoers() {
  [[ $allow_sudo == yes ]] || return 0
  say "$user ALL=(root) NOPASSWD: ALL" >"$scratch/sudoers"
  if has visudo; then
    visudo -cqf "$scratch/sudoers" || fail "visudo refuses the rule for $user." 'Choose another --user.'
  elif is_system; then
    fail '--allow-sudo needs sudo, which is not installed.' 'Install sudo.'
  fi
}

# Runs JavaScript in which `config` is the installed config, or {}. The file may have comments and trailing commas.
with_config() {
  "$node" -e '
    const file = process.argv[1];
    const text = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
    const strip = (from, pattern) =>
      from.replace(new RegExp(/("(?:\\.|[^"\\])*")|/.source + pattern.source, "g"), (_, string) => string ?? "");
    const config = JSON.parse(strip(strip(text, /\/\/.*|\/\*[^]*?\*\//), /,(?=\s*[\]}])/).trim() || "{}");
  '"$1" -- "$config" "${@:2}"
}

http_address() {
  local address=${1%/}
  [[ -z $address || $address == *://* ]] || address=http://$address
  say "${address/#ws/http}"
}

read_installed_config() {
  with_config '' 2>/dev/null || fail "$config is not valid JSON." 'Mend it, or move it away.'
  installed_url=$(http_address "$(with_config 'console.log(config.supervisor_url ?? "")')")
  installed_token=$(with_config 'console.log(config.auth_token ?? "")')

  # The config is the user's to write, so it never decides where root downloads from.
  source_url=$(http_address "${supervisor:-$SERVED_BY}")
  [[ $source_url =~ ^https?:// && $AGENT_SHA256 != @* ]] ||
    fail 'This script has no supervisor to download from.' 'Run the line that halctl node invite prints.'
}

# Sets `trust` to the options with which curl accepts the supervisor's certificate.
prepare_authority() {
  trust=() pin=''
  if [[ -n $PIN && -z $ca_file ]]; then
    # With a pin, curl checks the certificate's key in place of its authority and its names.
    pin=$PIN trust=(--insecure --pinnedpubkey "$PIN") source_url=${source_url/#http:/https:}
  elif [[ -n $ca_file ]]; then
    sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' <"$ca_file" >"$scratch/ca.pem" || true
    [[ -s $scratch/ca.pem ]] || fail "$ca_file holds no certificate." 'Correct --ca-file.'
  elif [[ $AUTHORITY == -* ]]; then
    say "$AUTHORITY" >"$scratch/ca.pem"
  fi
  [[ ! -f $scratch/ca.pem ]] || trust=(--cacert "$scratch/ca.pem")
}

download_agent() {
  local url=$source_url/install-agent/hal-agent.mjs checksum
  curl -fsSLg ${trust[@]+"${trust[@]}"} --connect-timeout 20 -o "$scratch/hal-agent.mjs" "$url" ||
    fail "Cannot download $url." 'Check --supervisor, and that this machine can reach it.'
  checksum=$("$node" -p 'crypto.createHash("sha256").update(fs.readFileSync(0)).digest("hex")' <"$scratch/hal-agent.mjs")
  [[ $checksum == "$AGENT_SHA256" ]] ||
    fail "The agent's SHA-256 checksum is $checksum, and should be $AGENT_SHA256." \
      'Run the line again. If that fails too, something on the way changes the download.'
}

# The version that an opencode reports. It writes to its home even for that, so it gets one that is thrown away.
opencode_version() {
  [[ -x $1 ]] || return 0
  # shellcheck disable=SC2016 # The inner shell expands these.
  as_user env -i PATH="${node%/*}:$PATH" sh -c \
    'folder=$(mktemp -d) || exit; HOME=$folder TMPDIR=$folder timeout 60 "$0" --version; rm -rf "$folder"' \
    "$1" 2>/dev/null || true
}

# Leaves `opencode` empty if one has to be installed.
find_opencode() {
  local link=$programs/bin/opencode candidate
  own_opencode=$programs/lib/opencode/node_modules/.bin/opencode opencode=''
  for candidate in "$(readlink "$link")" "$(command -v opencode)" "$home"/.{opencode,local}/bin/opencode; do
    [[ $candidate == /* && $candidate != "$link" && $candidate != "$own_opencode" ]] || continue
    if [[ $(opencode_version "$candidate") =~ ^(opencode\ )?v?([12])\.([0-9]+)\. ]] &&
      ((BASH_REMATCH[3] >= (BASH_REMATCH[2] == 1 ? 19 : 2))); then
      opencode=$candidate
      return
    fi
  done
  if [[ $(opencode_version "$own_opencode") == "$OPENCODE_VERSION" ]]; then
    opencode=$own_opencode
  elif ! has npm; then
    fail 'There is no supported opencode, and no npm to install one.' 'Install npm.'
  fi
}

# ---- The node's token ----

# Prints the HTTP status, and leaves the body in $scratch/answer. The token goes by a pipe: anyone can read arguments.
call_with_token() {
  printf 'Authorization: Bearer %s\n' "$1" |
    curl -sSg ${trust[@]+"${trust[@]}"} --max-time 60 -H @- -o "$scratch/answer" -w '%{http_code}' \
      "${@:2}" "$source_url/install-agent/token"
}

# Prints a field of the answer, such as error.hint, or nothing.
answer() {
  "$node" -p 'process.argv[1].split(".").reduce((value, key) => value[key], JSON.parse(fs.readFileSync(0))) ?? ""' \
    "$1" <"$scratch/answer" 2>/dev/null || true
}

# A node from before the supervisor had a certificate names it in plain text.
is_installed_for_source() { [[ $installed_url == "$source_url" || ${installed_url/#http:/https:} == "$source_url" ]]; }

has_working_token() {
  is_installed_for_source && [[ $installed_token =~ ^hal_[a-z0-9_]+$ ]] &&
    [[ $(call_with_token "$installed_token") == 204 ]]
}

# The last step before any change, and the one that spends the invite.
trade_invite() {
  token=''
  [[ -n $invite ]] || return 0
  if has_working_token; then
    say 'This node keeps the token that it has, and the invite is not spent.'
    return
  fi

  local body status cause
  # With proof of the token that it had, the node may change over to the new one. That token itself stays here.
  body=$(OLD_TOKEN=$installed_token INVITE=$invite "$node" -p '
    const { OLD_TOKEN, INVITE } = process.env;
    const proof = crypto.createHmac("sha256", crypto.createHash("sha256").update(OLD_TOKEN).digest()).update(INVITE).digest("hex");
    const previous = OLD_TOKEN ? { id: /^hal_(\w{7})_/.exec(OLD_TOKEN)?.[1] ?? "server", proof } : undefined;
    JSON.stringify({ hostname: process.argv[1] || os.hostname(), previous })' -- "$node_name")
  status=$(call_with_token "$invite" -H 'Content-Type: application/json' --data-raw "$body") ||
    fail "Cannot reach $source_url." 'Check the network, and run the line again.'
  token=$(answer token) cause=$(answer error.message)
  [[ -z $cause ]] || fail "$cause" "$(answer error.hint)"
  [[ -n $token ]] || fail "$source_url answered with HTTP $status." "Give the supervisor's own address, with no redirect."
  say "Traded the invite for the token $(answer name)."
}

# ---- Changes ----

# Takes a mode and a path, and replaces that file with standard input in one step.
write_file() {
  local draft
  mkdir -p "${2%/*}"
  # mktemp gives mode 600, and sudo and systemd both ignore a name of this form.
  draft=$(mktemp "${2%/*}/.draft.XXXXXX")
  cat >"$draft"
  chmod "$1" "$draft"
  mv -f "$draft" "$2"
}

give_to_user() { ! is_system || chown -h "$user:" "$1"; }

write_private_file() {
  write_file 600 "$1"
  give_to_user "$1"
}

create_user() {
  if is_system && ! getent passwd "$user" >/dev/null; then
    local group=--user-group
    ! getent group "$user" >/dev/null || group=--gid=$user
    # A real shell, as sessions run their commands with it. The account has no password.
    useradd --system "$group" --create-home --home-dir "$home" --shell /bin/bash "$user"
    say "Created the user $user."
  fi
}

# Prints the config with the options merged in, or nothing if they change nothing.
merged_config() {
  local url='' authority=''
  [[ ! -f $scratch/ca.pem ]] || authority=$settings/ca.pem
  # Unless an option says otherwise, a config for another supervisor keeps its address and its pin.
  if [[ -n $supervisor || -n $token || -z $installed_url ]] || is_installed_for_source; then url=$source_url; fi
  # shellcheck disable=SC2016 # This is JavaScript.
  NODE_TOKEN=$token with_config '
    const before = JSON.stringify(config);
    const [url, installedUrl, pin, name, authority, dataFolder, ...projects] = process.argv.slice(2).map((word) => word.replaceAll("${", () => "$${"));
    if (url && url !== installedUrl) config.supervisor_url = url.replace(/^http/, "ws");
    if (url && pin !== (config.supervisor_pin ?? "")) config.supervisor_pin = pin || undefined;
    config.auth_token = process.env.NODE_TOKEN || config.auth_token || "";
    if (name) config.name = name;
    if (authority) config.ca_file = authority;
    for (const project of projects) {
      const [, name, directory] = /^([^=]+)=(.*)$/.exec(project);
      const known = (config.projects ??= []).find((other) => other.name === name);
      if (known) known.directory = directory;
      else config.projects.push({ name, directory });
    }
    if (JSON.stringify(config) !== before) {
      // halctl reads it too, and has no HAL_HOME from the launcher.
      config.data_dir ??= dataFolder;
      console.log(JSON.stringify(config, null, 2));
    }
  ' "$url" "$installed_url" "$pin" "$node_name" "$authority" "$data/agent" ${projects[@]+"${projects[@]}"}
}

write_config() {
  local merged
  [[ ! -f $scratch/ca.pem ]] || write_file 644 "$settings/ca.pem" <"$scratch/ca.pem"
  merged=$(merged_config)
  if [[ -n $merged && -f $config ]]; then
    write_private_file "$config.previous" <"$config"
    say "Changed $config. The earlier one, with any comments, is $config.previous."
  fi
  [[ -z $merged ]] || say "$merged" | write_private_file "$config"
  keep_private "$config"
}

keep_private() {
  chmod 600 "$1"
  give_to_user "$1"
}

write_env_file() {
  [[ -e $env_file ]] || write_private_file "$env_file" <<'EOF'
# The environment of the agent, its sessions and its jobs, as shell assignments. Restart the agent after a change.
#ANTHROPIC_API_KEY=
#OPENAI_API_KEY=
#GOOGLE_GENERATIVE_AI_API_KEY=
EOF
  keep_private "$env_file"
}

create_folders() {
  mkdir -p "$data"
  chmod 700 "$data"
  give_to_user "$data"

  local project directory
  for project in ${projects[@]+"${projects[@]}"}; do
    directory=${project#*=}
    [[ ! -e $directory && ! -L $directory ]] || continue
    if ! is_system && [[ $directory != "$prefix"/* || $directory == */../* ]]; then
      say "$directory lies outside the prefix, and is not created."
    elif [[ $directory == "$project_home"/* ]]; then
      # Not as root, which would follow any link that the user has put on the way.
      as_user mkdir -p "$directory"
    else
      mkdir -p "$directory"
      give_to_user "$directory"
    fi
  done
}

install_opencode() {
  local folder=$programs/lib/opencode
  say "Installing opencode $OPENCODE_VERSION."
  say '{ "private": true, "allowScripts": { "opencode-ai": true } }' | write_file 644 "$folder/package.json"
  # Its install script puts the program in place, and runs it once.
  if ! XDG_CONFIG_HOME=$scratch XDG_DATA_HOME=$scratch XDG_STATE_HOME=$scratch XDG_CACHE_HOME=$scratch TMPDIR=$scratch \
    npm install --prefix "$folder" --cache "$scratch/npm" --ignore-scripts=false --save-exact \
    --no-audit --no-fund --loglevel=error "opencode-ai@$OPENCODE_VERSION" ||
    [[ -z $(opencode_version "$own_opencode") ]]; then
    fail 'npm could not install a working opencode.' 'Mend that, and run the same line again: it needs no new invite.'
  fi
  opencode=$own_opencode
}

install_programs() {
  [[ -n $opencode ]] || install_opencode
  # .mjs, as no package.json says that it is a module.
  write_file 644 "$programs/lib/hal-agent.mjs" <"$scratch/hal-agent.mjs"
  write_file 755 "$launcher" <<EOF
#!/usr/bin/env bash
# Starts the agent with its config and its environment file. The installer rewrites this file.
set -ae
HAL_HOME=$(printf %q "$data")
PATH=$(printf %q "$tool_path"):\$PATH
. $(printf %q "$env_file")
exec $(printf '%q ' "$node" "$programs/lib/hal-agent.mjs" --upgradable --config "$config")"\$@"
EOF
  ln -sfn "$opencode" "$programs/bin/opencode"
}

hardening() {
  if [[ $allow_sudo == yes ]]; then
    cat <<'EOF'
# No sandbox, because of --allow-sudo. sudo needs new privileges, which every system call filter forbids too,
# and an install needs root's capabilities and a writable /usr and /etc.
NoNewPrivileges=no
EOF
    return
  fi
  cat <<'EOF'
NoNewPrivileges=yes
CapabilityBoundingSet=
# Not strict, and no ProtectHome: projects, SDKs and build caches lie anywhere that the user may write.
ProtectSystem=full
ProtectControlGroups=yes
ProtectKernelModules=yes
ProtectProc=invisible
RestrictRealtime=yes
SystemCallFilter=~@clock @cpu-emulation @module @obsolete @raw-io @reboot @swap
SystemCallErrorNumber=EPERM
# Left off, as builds need what they take away:
#   PrivateTmp: a restart would delete the files of the jobs that go on.
#   PrivateDevices, ProtectClock: they hide GPUs and /dev/kvm.
#   RestrictNamespaces, ProtectKernelTunables, ProtectKernelLogs, ProtectHostname: they break nested sandboxes.
#   MemoryDenyWriteExecute: Node.js, opencode and the JVM compile as they run.
#   SystemCallArchitectures, LockPersonality: 32-bit tools, debuggers and sanitizers.
#   RestrictAddressFamilies: tests open sockets of any kind.
#   RestrictSUIDSGID: shared git repositories and system images have such files.
EOF
}

write_unit() {
  write_file 644 "$unit" <<EOF
# The installer rewrites this file. Make your own changes with: systemctl edit hal-agent
[Unit]
Description=Hal-o-swarm agent
Wants=network-online.target
After=network-online.target

[Service]
User=$user
Environment="PATH=${tool_path//%/%%}:$SYSTEM_PATH"
ExecStart="${launcher//%/%%}"
Restart=always
RestartSec=5
# A bad config stays bad.
RestartPreventExitStatus=2
# Jobs outlive the agent, and one that runs out of memory ends alone.
KillMode=process
OOMPolicy=continue
LimitNOFILE=65536:524288

$(hardening)

[Install]
WantedBy=multi-user.target
EOF
}

write_sudoers() {
  if [[ $allow_sudo == yes ]]; then write_file 440 "$sudoers" <"$scratch/sudoers"; else rm -f "$sudoers"; fi
}

has_token() { [[ -n $token || -n $installed_token ]]; }

start_service() {
  start_command=$(printf %q "$launcher")
  is_system || return 0
  if [[ ! -d $ROOT/run/systemd/system ]]; then
    start_command="runuser -u $user -- $start_command"
    say 'systemd is not running here, so nothing starts the agent by itself.'
    return
  fi
  systemctl daemon-reload
  systemctl enable --quiet hal-agent
  start_command='systemctl start hal-agent'
  has_token || return 0
  systemctl restart hal-agent
  start_command=''
}

# So that `cat > agent.config.json`, typed next, writes the real one and keeps its owner and mode.
link_config_here() {
  if is_system && [[ ! -e agent.config.json && ! -L agent.config.json && -w . ]]; then
    ln -s "$config" agent.config.json
    say "./agent.config.json is a link to $config."
  fi
}

say_what_is_next() {
  say "Installed the agent in $programs, for the user $user."
  has_token || say "Put a node token, or the supervisor's server.auth_token, in $config."
  say "Put the keys of your model providers in $env_file. The agent reads it when it starts."
  if [[ -n $start_command ]]; then
    say "Start it with: $start_command"
  else
    say 'It is starting. See "halctl nodes", or "journalctl -u hal-agent" here.'
  fi
}

main() {
  read_options "$@"
  check_programs
  plan_install
  check_user_can_run_node
  read_installed_config
  place_projects
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  prepare_sudoers
  prepare_authority
  download_agent
  find_opencode
  trade_invite

  # The token is saved first, so that a run that fails later can be repeated without a new invite.
  create_user
  write_config
  write_env_file
  create_folders
  install_programs
  write_sudoers
  write_unit
  start_service
  has_token || link_config_here
  say_what_is_next
}

main "$@" </dev/null
}
