package demo;

import java.util.concurrent.locks.LockSupport;

/** Computes, allocates and waits, so that a recording has each of the JDK's metrics. */
public class Shop {
    static final Object TILL = new Object();
    static volatile Object basket;
    static volatile long sum;

    static long price(int rounds) {
        long value = 1;
        for (int i = 0; i < rounds; i++) {
            value = value * 31 + (value >>> 7) % (i + 1);
        }
        return value;
    }

    static long price(String item, long[] amounts) {
        return price(item.length() * amounts.length);
    }

    static long deep(int levels) {
        return levels == 0 ? price(300_000) : deep(levels - 1) + 1;
    }

    static void serve() {
        long end = System.nanoTime() + 300_000_000;
        while (System.nanoTime() < end) {
            long[] amounts = new long[50_000];
            basket = amounts;
            synchronized (TILL) {
                sum += price("apples", amounts) + deep(80);
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread clerk = new Thread(() -> serve(), "clerk");
        clerk.start();
        serve();
        clerk.join();
        Thread.sleep(20);
        LockSupport.parkNanos(20_000_000);
        synchronized (TILL) {
            TILL.wait(20);
        }
    }
}
