import { packageExtension } from './lib/vsix.mjs';

await packageExtension();
console.log('Packaged reins.vsix');
