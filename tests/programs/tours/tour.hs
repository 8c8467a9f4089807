-- Exceptions, laziness, a copying collector, threads, and a thread that is killed. See tour.c for the argument.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Data.List (sort)
import GHC.Stats
import System.Environment
import System.Mem
import Text.Printf

data Tree = Leaf Int | Node Tree Tree

newtype Large = Large Int deriving (Show)

instance Exception Large

build :: Int -> Int -> Tree
build 0 value = Leaf (value `mod` 100)
build depth value = Node (build (depth - 1) (value + 1)) (build (depth - 1) (value `div` 2))

total :: Tree -> Int
total (Leaf value) = value
total (Node left right) = total left + total right

step :: Int -> Int -> Int
step 0 value = sum (take 5 (sort [value `mod` divisor | divisor <- [1 .. 40]]))
step 1 value = total (build 8 value)
step 2 value | value `mod` 5 == 0 = error "small"
step 3 value = length (printf "%.3f %x" (fromIntegral value / 7 :: Double) value :: String)
step 4 value = length (show (toInteger value ^ 40))
step 5 value = value `div` (value `mod` 3)
step 6 value = throw (Large value)
step _ value = value + 7

work :: Int -> Int -> IO String
work number kinds = do
  [caught, cleaned] <- replicateM 2 (newIORef (0 :: Int))
  let descend :: Int -> Int -> IO Int
      descend 0 value = evaluate (step (value `mod` kinds) value)
      descend depth value = ((+ 1) <$> descend (depth - 1) value) `finally` modifyIORef' cleaned (+ 1)
      handlers = [Handler (\(Large amount) -> pure amount), Handler (\(SomeException _) -> 1 <$ modifyIORef' caught (+ 1))]
      values = take 600 (tail (iterate (\value -> (value * 75 + 74) `mod` 65537) (number + kinds)))
  results <- forM values (\value -> descend (value `mod` 7) value `catches` handlers)
  performMajorGC
  printf "thread %d sum %d caught %d cleaned %d" number (sum results) <$> readIORef caught <*> readIORef cleaned

main :: IO ()
main = do
  [kinds] <- map read <$> getArgs
  sleeper <- forkIO (forever (threadDelay 1000000))
  answers <- forM [0 .. 3] $ \number -> do
    answer <- newEmptyMVar
    _ <- forkOS (work number kinds >>= putMVar answer)
    pure answer
  mapM_ (takeMVar >=> putStrLn) answers
  killThread sleeper
  collections <- gcs <$> getRTSStats
  putStrLn ("collected " ++ (if collections > 0 then "true" else "false") ++ "\ndone")
