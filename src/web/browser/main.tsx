import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/parts.css';
import './styles/incidents.css';
import './styles/fever.css';
import './styles/charts.css';
import './styles/phone.css';
import { render } from 'preact';
import { App } from './app.tsx';
import { takeTokenFromAddress } from './source.ts';

takeTokenFromAddress();
// A link that is pasted into an open page does not load it again.
addEventListener('hashchange', () => takeTokenFromAddress() && location.reload());
render(<App />, document.getElementById('app') ?? document.body);
