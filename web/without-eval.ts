import * as z from 'zod';

// zod would try `new Function` for its first schema, which the Content-Security-Policy reports.
z.config({ jitless: true });
