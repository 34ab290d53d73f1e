export { ManifestFile } from './file.js';
export { loadBundle, type LoadedManifest, loadManifest } from './load.js';
