// Adds up orders by customer, and looks each customer up the slow way.
function totals(orders) {
  const customers = [];
  const sums = [];
  for (const { customer, price } of orders) {
    let place = customers.indexOf(customer);
    if (place < 0) place = customers.push(customer) - 1;
    sums[place] = (sums[place] ?? 0) + price;
  }
  return sums;
}

const orders = Array.from({ length: 100000 }, (_, i) => ({ customer: i % 9001, price: i % 50 }));
console.log(totals(orders).length);
