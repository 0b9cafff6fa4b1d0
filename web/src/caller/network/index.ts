export { Network, type NetworkOptions, type RunOptions } from "./network.js";
