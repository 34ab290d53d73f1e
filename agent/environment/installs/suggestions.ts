// Suggested install commands, for packages that the manifest's `install` does not name.
import { constants } from 'node:fs';
import { join } from 'node:path';
import satisfies from 'semver/functions/satisfies.js';
import { canAccess, isExecutable } from '../../../platform/files.js';
import { nearestExisting } from '../../../platform/paths.js';
import { shellLine } from '../../../platform/shell.js';
import type { Prober } from '../probes/prober.js';
import { satisfiesRange } from '../probes/versions.js';

const MANAGERS = ['apt-get', 'dnf', 'brew'] as const;
type Names = Record<(typeof MANAGERS)[number], string>;

/** The first release that satisfies the range is suggested. */
const JAVA_RELEASES = ['17.0.99', '21.0.99', '11.0.99', '25.0.99', '1.8.0_999'];
const GRADLE_RELEASES = ['8.14.3', '8.11.1', '8.4.0', '9.0.0', '7.6.4'];
const NDK_RELEASES = ['27.2.12479018', '26.3.11579264', '26.1.10909125', '28.2.13676358', '25.2.9519653'];

const NODE = { 'apt-get': 'nodejs', dnf: 'nodejs', brew: 'node' };
const GO = { 'apt-get': 'golang-go', dnf: 'golang', brew: 'go' };
const RUST = { 'apt-get': 'cargo', dnf: 'cargo', brew: 'rust' };

/** The programs whose packages have other names. */
const PACKAGES = new Map<string, Names>(
  Object.entries({
    node: NODE,
    nodejs: NODE,
    go: GO,
    golang: GO,
    rust: RUST,
    rustc: RUST,
    cargo: RUST,
    python: { 'apt-get': 'python3', dnf: 'python3', brew: 'python' },
    protoc: { 'apt-get': 'protobuf-compiler', dnf: 'protobuf-compiler', brew: 'protobuf' },
    ninja: { 'apt-get': 'ninja-build', dnf: 'ninja-build', brew: 'ninja' },
    mvn: { 'apt-get': 'maven', dnf: 'maven', brew: 'maven' },
    rg: { 'apt-get': 'ripgrep', dnf: 'ripgrep', brew: 'ripgrep' },
  }),
);

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

export function mayWrite(path: string): boolean {
  return canAccess(nearestExisting(path), constants.W_OK);
}

/** With -n, sudo fails where it would wait for a password. */
function asRoot(command: string): string {
  return isRoot() ? command : `sudo -n ${command}`;
}

function viaManager(names: Names, prober: Prober): string | null {
  const manager = MANAGERS.find((program) => prober.find(program));
  if (manager === undefined) return null;

  const name = names[manager];
  return {
    'apt-get': `${asRoot('apt-get update')} && ${asRoot(`apt-get install -y ${name}`)}`,
    dnf: asRoot(`dnf install -y ${name}`),
    brew: `brew install ${name}`,
  }[manager];
}

function suggestJava(range: string, prober: Prober): string | null {
  const major = JAVA_RELEASES.find((release) => satisfiesRange('java', release, range))
    ?.replace(/^1\./, '')
    .split('.')[0];
  if (major === undefined) return null;
  const names = {
    'apt-get': `openjdk-${major}-jdk-headless`,
    dnf: `java-${major}-openjdk-devel`,
    brew: `openjdk@${major}`,
  };
  return viaManager(names, prober);
}

/** Distributions ship a Gradle that is years old. */
function suggestGradle(range: string): string | null {
  const release = GRADLE_RELEASES.find((candidate) => satisfies(candidate, range));
  if (release === undefined) return null;
  const name = `gradle-${release.replace(/^([1-8]\.\d+)\.0$/, '$1')}`;
  return [
    'mkdir -p ~/.local/opt ~/.local/bin',
    'cd ~/.local/opt',
    `curl -fsSLO https://services.gradle.org/distributions/${name}-bin.zip`,
    `unzip -qo ${name}-bin.zip`,
    `ln -sf ~/.local/opt/${name}/bin/gradle ~/.local/bin/gradle`,
  ].join(' && ');
}

export function suggestProgram(name: string, range: string, prober: Prober): string | null {
  if (name === 'java') return suggestJava(range, prober);
  if (name === 'gradle') return suggestGradle(range);
  return viaManager(PACKAGES.get(name) ?? { 'apt-get': name, dnf: name, brew: name }, prober);
}

export function suggestLibrary(name: string, prober: Prober): string | null {
  return viaManager({ 'apt-get': `lib${name}-dev`, dnf: `${name}-devel`, brew: name }, prober);
}

export function ndkPackage(range: string): string | undefined {
  const release = NDK_RELEASES.find((candidate) => satisfies(candidate, range));
  return release && `ndk;${release}`;
}

/** `yes` accepts the SDK's licences, as the admin who approves it can see. */
export function suggestSdkPackages(
  packages: string[],
  root: string | undefined,
  prober: Prober,
): string | null {
  if (root === undefined) return null;
  const manager = [join(root, 'cmdline-tools/latest/bin/sdkmanager')].find(isExecutable) ?? 'sdkmanager';
  const command = shellLine([manager, '--install', `--sdk_root=${root}`, ...packages]);
  const install = `yes | ${mayWrite(root) ? command : asRoot(command)}`;

  if (manager !== 'sdkmanager' || prober.find(manager)) return install;
  // Debian packages a program of that name.
  const getManager = prober.find('apt-get') && suggestProgram(manager, '*', prober);
  return getManager ? `${getManager} && ${install}` : install;
}
