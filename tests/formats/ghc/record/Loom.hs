-- Recursion, mutual recursion, an operator, a CAF and a name outside ASCII.
module Main (main) where

fib :: Int -> Integer
fib n = if n < 2 then toInteger n else fib (n - 1) + fib (n - 2)

warp, weft :: Int -> Integer
warp n = if n == 0 then 0 else fib 22 + weft (n - 1)
weft n = if n == 0 then 1 else größe n <+> warp (n - 1)

(<+>) :: Integer -> Integer -> Integer
a <+> b = a + b

größe :: Int -> Integer
größe n = sum (map toInteger [1 .. n * 20000])

table :: [Integer]
table = map fib [20 .. 27]

main :: IO ()
main = print (warp 12 + sum table)
