import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/views.css';
import { render } from 'preact';
import { App } from './app.tsx';
import { takeTokenFromAddress } from './source.ts';

takeTokenFromAddress();
render(<App />, document.getElementById('app') ?? document.body);
