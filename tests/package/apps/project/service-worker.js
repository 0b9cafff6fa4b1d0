import { load } from "saccade-vision";
import { draw } from "saccade-vision/draw";
import "saccade-vision/service-worker";
import { probe } from "./probe.js";

self.onmessage = async ({ data, source }) => source.postMessage(await probe({ load, draw }, data));
