import { render } from "preact";
import { Shell } from "./shell";
import { followLinks } from "./state/router";
import { start } from "./state/session";
import "./styles/console.css";

followLinks();
void start();
render(<Shell />, document.body);
