import './without-eval.js';
import './styles/index.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { ROOT } from './api/client.js';
import { cache } from './api/queries.js';
import { SignedIn } from './frame/signed-in.js';
import { Shell } from './frame/shell.js';
import { applyTheme, chosenTheme } from './frame/theme.js';
import { Pages } from './pages.js';

applyTheme(chosenTheme());

createRoot(document.getElementById('root') ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={cache}>
      <Router base={ROOT}>
        <SignedIn>
          <Shell>
            <Pages />
          </Shell>
        </SignedIn>
      </Router>
    </QueryClientProvider>
  </StrictMode>,
);
