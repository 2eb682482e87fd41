import { createRoot } from 'react-dom/client';
import { ChatContext } from '../context';
import { keepToken } from './api';
import { Page } from './page';
import { PageContext } from './page-context';
import { Shell } from './shell';
import { webHost } from './web-host';
import '../styles/main.css';
import './theme.css';
import './shell.css';
import './diff/diff.css';

const token = new URLSearchParams(location.search).get('token');
if (token) {
  await keepToken(token);
  history.replaceState(null, '', location.pathname);
}

// The shared styles go by the classes that the editor sets.
for (const [name, query] of Object.entries({
  'vscode-light': '(prefers-color-scheme: light)',
  'vscode-reduce-motion': '(prefers-reduced-motion)',
})) {
  const media = matchMedia(query);
  const apply = () => document.body.classList.toggle(name, media.matches);
  media.addEventListener('change', apply);
  apply();
}

const page = new Page(webHost);

createRoot(document.getElementById('app') as HTMLElement).render(
  <PageContext value={page}>
    <ChatContext value={page.chat}>
      <Shell />
    </ChatContext>
  </PageContext>,
);
