// The paths that have a rule by default. One that is not absolute is below the home folder.

function list(text: string): string[] {
  return text.trim().split(/\s*\n\s*|\s{2,}/);
}

export const CREDENTIALS = list(`
  .ssh  .gnupg  .password-store  .local/share/keyrings  .local/share/kwalletd  .pki  .Xauthority  Library/Keychains
  .netrc  .git-credentials  .config/git/credentials  .git-credential-cache  .cache/git/credential
  .config/gh  .config/hub  .config/glab-cli  .config/tea  .config/github-copilot
  .aws  .azure  .config/gcloud  .boto  .s3cfg  .oci  .kube  .config/doctl  .config/hcloud  .fly/config.yml  .config/rclone
  .docker/config.json  .config/containers/auth.json  .terraform.d/credentials.tfrc.json  .vault-token  .config/op  .config/sops
  .pypirc  .gem/credentials  .cargo/credentials  .cargo/credentials.toml  .cache/huggingface/token  .pgpass  .my.cnf
  .bash_history  .zsh_history  .local/share/fish/fish_history
  .mozilla  .config/mozilla  .thunderbird  .config/google-chrome  .config/chromium  .config/BraveSoftware  .config/microsoft-edge  .config/vivaldi
  .cache/mozilla  .cache/google-chrome  .cache/chromium  snap/firefox  snap/chromium  .var/app
  Library/Cookies  Library/Safari  Library/Application Support/Google/Chrome  Library/Application Support/Firefox
  .local/share/opencode  .config/opencode/opencode.json  .config/opencode/opencode.jsonc  .config/opencode/config.json
  .claude.json  .claude/.credentials.json  .claude/settings.json  .codex  .gemini  .qwen  .config/goose  .copilot
  /etc/shadow  /etc/shadow-  /etc/gshadow  /etc/ssl/private
  /etc/ssh/ssh_host_rsa_key  /etc/ssh/ssh_host_ecdsa_key  /etc/ssh/ssh_host_ed25519_key
`);

/** The sockets through which a process could have anything run outside: Docker's, systemd's, an agent's. */
export const SOCKET_FOLDERS = list(`
  /run  .docker/desktop  .docker/run  .colima  .orbstack  .1password  /var/snap/lxd/common/lxd  /var/lib/lxd  /var/lib/incus
`);

/** Readable within what is hidden or private: name resolution, toolchains, local databases, and long outputs that a harness has saved. */
export const READABLE = list(`
  /run/systemd/resolve  /run/resolvconf  /run/NetworkManager/resolv.conf  /run/nscd  /run/current-system  /run/opengl-driver
  /run/media  /run/wrappers  /run/user/${process.getuid?.()}/fnm_multishells
  /run/postgresql  /run/mysqld  /run/redis  /tmp/.s.PGSQL.5432  /tmp/mysql.sock
  .local/share/opencode/tool-output  .local/share/opencode/shell  .local/share/opencode/bin
`);

export const PNPM_STORE = process.platform === 'darwin' ? 'Library/pnpm/store' : '.local/share/pnpm/store';

/** Writable. A missing one is made if its program is installed, as that could not make it in a read-only home. */
export const PACKAGE_CACHES: [program: string, folders: string[]][] = [
  ['sh', [process.platform === 'darwin' ? 'Library/Caches' : '.cache']],
  ['npm', ['.npm']],
  ['yarn', ['.yarn/berry']],
  ['pnpm', [PNPM_STORE]],
  ['uv', ['.local/share/uv/python']],
  ['pipenv', ['.local/share/virtualenvs']],
  ['bun', ['.bun/install/cache']],
  ['cargo', ['.cargo/registry', '.cargo/git']],
  ['go', ['go/pkg']],
  ['java', ['.m2/repository', '.m2/wrapper', '.gradle']],
  ['sbt', ['.ivy2', '.sbt/boot']],
  ['dotnet', ['.nuget/packages']],
  ['bundle', ['.bundle/cache']],
  ['dart', ['.pub-cache']],
  ['mix', ['.hex/packages']],
];

/** In those caches, but run or obeyed by a program that is outside the sandbox. */
export const READ_ONLY_IN_CACHES = list(`
  .cache/opencode  .cache/hal-o-swarm  .cache/claude  .cache/oh-my-zsh  .gradle/init.d  .gradle/gradle.properties
`);

/** A project's settings for the harnesses, which name programs and plugins that a harness would run. */
export const HARNESS_SETTINGS = list(`
  opencode.json  opencode.jsonc  .opencode  .mcp.json  .claude/settings.json  .claude/settings.local.json
`);

/** What an ACP agent that runs inside the sandbox must write, by a word of its command. */
export const HARNESS_STATE: Record<string, string[]> = {
  opencode: list('.local/share/opencode  .local/state/opencode  .cache/opencode  .config/opencode'),
  codex: ['.codex'],
  gemini: ['.gemini'],
  qwen: ['.qwen'],
  goose: list('.config/goose  .local/share/goose  .local/state/goose'),
  copilot: ['.copilot'],
};
