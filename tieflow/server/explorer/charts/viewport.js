// The part of the world that a map shows, in Mercator degrees.

import { extent } from "./frame.js";

const RADIANS = Math.PI / 180;
const METRES_PER_DEGREE = 111_320;
const SMALLEST_SPAN = 0.012;

const clamp = (value, limit) => Math.max(-limit, Math.min(limit, value));
const northing = (lat) => Math.asinh(Math.tan(clamp(lat, 85) * RADIANS)) / RADIANS;
const latitude = (north) => Math.atan(Math.sinh(north * RADIANS)) / RADIANS;

/** Leaves out the farthest few of many values, so that one stray place does not shrink the rest. */
function bulk(values) {
  const strays = Math.floor(values.length / 50);
  return extent(values.toSorted((a, b) => a - b).slice(strays, values.length - strays));
}

export class Viewport {
  constructor(places, width, height) {
    const [west, east] = bulk(places.map(({ lon }) => lon));
    const [south, north] = bulk(places.map(({ lat }) => northing(lat)));
    Object.assign(this, { width, height, east: (west + east) / 2, north: (south + north) / 2 });
    const fit = (pixels, span) => (0.82 * pixels) / Math.max(span, SMALLEST_SPAN);
    this.scale = Math.min(fit(width, east - west), fit(height, north - south));
  }

  x = (lon) => this.width / 2 + (lon - this.east) * this.scale;
  y = (lat) => this.height / 2 - (northing(lat) - this.north) * this.scale;

  get edges() {
    const [across, up] = [this.width / 2 / this.scale, this.height / 2 / this.scale];
    return {
      west: clamp(this.east - across, 180),
      east: clamp(this.east + across, 180),
      south: latitude(this.north - up),
      north: latitude(this.north + up),
    };
  }

  get metresPerPixel() {
    return (METRES_PER_DEGREE * Math.cos(latitude(this.north) * RADIANS)) / this.scale;
  }

  pan(right, down) {
    this.east = clamp(this.east + right / this.scale, 180);
    this.north = clamp(this.north - down / this.scale, 180);
  }

  zoom(factor) {
    this.scale = Math.max(1, Math.min(2e6, this.scale * factor));
  }
}
