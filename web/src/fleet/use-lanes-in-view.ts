import { type RefObject, useLayoutEffect, useState } from 'react';

/** A narrow window holds two lanes, but a fleet this small is cheap to draw whole. */
const fewLanes = 6;

/** The first and the last lane that may be seen. The column of names counts as a share of each, which errs wide. */
export function useLanesInView(scroller: RefObject<HTMLElement | null>, lanes: number): [first: number, last: number] {
  const [first, setFirst] = useState(0);
  const [last, setLast] = useState(fewLanes);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = () => {
      const laneAt = (x: number) => Math.floor((x / element.scrollWidth) * lanes);
      setFirst(laneAt(element.scrollLeft) - 1);
      setLast(laneAt(element.scrollLeft + element.clientWidth) + 1);
    };
    const resizes = new ResizeObserver(measure);
    resizes.observe(element);
    element.addEventListener('scroll', measure, { passive: true });
    return () => {
      resizes.disconnect();
      element.removeEventListener('scroll', measure);
    };
  }, [scroller, lanes]);
  return lanes <= fewLanes ? [0, lanes] : [first, last];
}
