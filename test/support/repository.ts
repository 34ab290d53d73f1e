import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../../platform/attempt.js';

export const GIT_IDENTITY = '-c user.name=Test -c user.email=test@localhost';

export function workspaceIn(directory: string, contextFolder = '.context') {
  return { directory, contextFolder };
}

/** A small git repository. It has no user configured, like one on a new machine. */
export class Repository {
  constructor(
    readonly directory: string,
    files: Record<string, string> | null = { 'README.md': '# A project\n' },
  ) {
    mkdirSync(directory, { recursive: true });
    if (!this.has('.git')) this.git('init', '--quiet', '--initial-branch=main');
    if (files) this.commit(files);
  }

  get workspace() {
    return workspaceIn(this.directory);
  }

  cloneTo(directory: string) {
    this.git('clone', '--quiet', this.directory, directory);
    return new Repository(directory, null);
  }

  git(...args: string[]) {
    const env = { PATH: process.env.PATH };
    return execFileSync('git', [...GIT_IDENTITY.split(' '), '-c', 'safe.directory=*', ...args], {
      cwd: this.directory,
      env,
      encoding: 'utf8',
      // A failure's words belong in its error, which a caller may expect.
      stdio: 'pipe',
    }).trim();
  }

  write(files: Record<string, string>) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.directory, path)), { recursive: true });
      writeFileSync(join(this.directory, path), text);
    }
  }

  commit(files: Record<string, string>) {
    this.write(files);
    this.git('add', '--all');
    this.git('commit', '--quiet', '--message', 'A commit');
  }

  has(path: string) {
    return existsSync(join(this.directory, path));
  }

  read(path: string) {
    return readFileSync(join(this.directory, path), 'utf8');
  }

  /** The pid that a command wrote to a file, once the whole line is there. One from a sandbox is turned into the machine's. */
  pidIn(path: string) {
    if (!this.has(path) || !this.read(path).endsWith('\n')) return undefined;
    const written = Number(this.read(path));
    const inSandbox = new RegExp(`^NSpid:.*\\d\\s+${written}$`, 'm');
    const isIt = (pid: string) =>
      readlinkSync(`/proc/${pid}/cwd`) === this.directory &&
      inSandbox.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
    return Number(attempt(() => readdirSync('/proc'))?.find((pid) => attempt(() => isIt(pid))) ?? written);
  }
}
