import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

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
    return execFileSync('git', [...GIT_IDENTITY.split(' '), ...args], {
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

  /** The pid that a command wrote to a file, once the whole line is there. */
  pidIn(path: string) {
    return this.has(path) && this.read(path).endsWith('\n') ? Number(this.read(path)) : undefined;
  }
}
