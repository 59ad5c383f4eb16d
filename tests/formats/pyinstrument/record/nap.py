import asyncio
import sys

from pyinstrument.renderers import JSONRenderer

from pyinstrument import Profiler


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


async def nap():
    await asyncio.sleep(0.03)


async def main():
    with Profiler(interval=0.01) as profiler:
        fib(23)
        await nap()
    return profiler.last_session


session = asyncio.run(main())
session.sys_path, session.sys_prefixes = [], []
session.save(sys.argv[1] + ".pyisession")
with open(sys.argv[1] + ".json", "w") as out:
    out.write(JSONRenderer(show_all=True).render(session))
