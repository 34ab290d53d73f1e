export { type JobHooks, type JobName, Jobs } from './jobs.js';
