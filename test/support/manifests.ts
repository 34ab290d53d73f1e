import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadBundle } from '../../platform/manifest/index.js';

/** Two Android projects that use every kind of check. */
export const EXAMPLE_MANIFEST = `// env-manifest.json (supervisor에서 관리, 프로젝트별 정의)
{
  "version": "1.0",
  "projects": {
    "ai-os-interfaces": {
      "runtime": {
        "java": ">=17",
        "gradle": ">=8.4",
        "android_sdk": { "compile_sdk": 34, "build_tools": "34.0.0" }
      },
      "tools": ["protoc", "aidl"],
      "env_vars": {
        "ANDROID_HOME": "/opt/android-sdk",
        "JAVA_HOME": "/usr/lib/jvm/java-17"
      },
      "agent_config": {
        "AGENT.md": "templates/ai-os-interfaces/AGENT.md",
        "context_dir": ".context/",
        "required_docs": ["INTERFACE_l0_l1.md", "INTERFACE_l1_l2.md"]
      },
      "git": {
        "remote": "git@proxmox:ai-os-interfaces.git",
        "branch": "main",
        "hooks": ["pre-commit"]
      }
    },
    "ai-os-l1": {
      "runtime": {
        "java": ">=17",
        "gradle": ">=8.4",
        "ndk": ">=26.1"
      },
      "tools": ["protoc", "cmake"],
      "native_libs": ["faiss"],
      "agent_config": {
        "AGENT.md": "templates/ai-os-l1/AGENT.md",
        "context_dir": ".context/",
        "required_docs": ["INTERFACE_l1_l2.md", "system_spec.md"]
      }
    }
  }
}
`;

export const EXAMPLE_TEMPLATES = {
  'templates/ai-os-interfaces/AGENT.md': '# {{project_name}}\n',
  'templates/ai-os-l1/AGENT.md': '# {{project_name}}\n',
  'templates/docs/INTERFACE_l0_l1.md': '# L0 to L1\n',
  'templates/docs/INTERFACE_l1_l2.md': '# L1 to L2\n',
  'templates/docs/system_spec.md': '# The system\n',
};

export function writeFiles(folder: string, files: Record<string, string>, mode = 0o644) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode });
  }
  return folder;
}

/** The spec that one entry of a manifest gives, for a project named app. */
export function specFrom(entry: object, templates: Record<string, string> = {}) {
  return loadBundle({ version: '1.0', projects: { app: entry }, templates }).specs.get('app') ?? null;
}
