<?php
// A method, a built-in and recursion, for Xdebug's profiler.
class Basket
{
    public function price($count)
    {
        usleep(300);
        return strlen(str_repeat("x", $count * 1000));
    }
}

function countdown($n)
{
    return $n ? countdown($n - 1) + 1 : (new Basket())->price(5);
}

countdown(3);
(new Basket())->price(2);
