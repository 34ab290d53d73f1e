export { type ManifestChange, ManifestFile } from './file.js';
export { loadBundle, type LoadedManifest } from './load.js';
