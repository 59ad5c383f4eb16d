// Recursion, and one function with two callers.
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function spin(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) {
    sum += Math.sqrt(i);
  }
  return sum;
}

function light() {
  return spin(1e6);
}

function heavy() {
  return spin(4e6) + fibonacci(29);
}

process.exitCode = light() + heavy() > 0 ? 0 : 1;
